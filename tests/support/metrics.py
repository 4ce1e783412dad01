"""What one server says of itself at /metrics."""


def scrape(shop):
    reply = shop.get("/metrics")
    assert reply.status == 200 and reply.headers["Content-Type"].startswith("text/plain")
    return reply.content.decode()


def figures(shop):
    samples = (line.rsplit(" ", 1) for line in scrape(shop).splitlines() if line[0] != "#")
    return {name.removeprefix("holdfast_"): float(value) for name, value in samples}
