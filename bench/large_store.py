"""What changes as a store grows."""

import time
from statistics import median

from bench import holdfast
from bench.figures import Plan, show, show_speed
from bench.flash_sale import BATCH, SINGLE
from bench.process import proc_figure, scratch_folder


def time_pages_ms(server: holdfast.Holdfast, since: str) -> dict[str, float]:
    order = server.call(f"/v1/orders?limit=1&since={since}")["items"][0]
    paths = {"orders": "/v1/orders",
             "orders by time": f"/v1/orders?since={since}",
             "orders by SKU and state": f"/v1/orders?sku=HOT&state=reserved&since={since}",
             "orders in an empty state": "/v1/orders?sku=HOT&state=shipped",
             "orders by customer": f"/v1/orders?customer={order['customer']}&state=reserved",
             "movements by order": f"/v1/movements?reference={order['id']}&sku=HOT",
             "events": "/v1/events"}

    def time_ms(path: str) -> float:
        started = time.perf_counter()
        server.call(path)
        return (time.perf_counter() - started) * 1e3

    return {name: median(time_ms(path) for _ in range(9)) for name, path in paths.items()}


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def large(plan: Plan) -> None:
    """A store that grows to millions of orders"""
    with scratch_folder() as folder:
        with holdfast.serving(folder) as server:
            server.stock(["HOT"])
            since = now()
            server.time(SINGLE, 1)
            few, small_pages = server.reserved("HOT"), time_pages_ms(server, since)
            rates = []
            while server.reserved("HOT") < plan.stored_orders:
                since = now()
                rates.append(server.time(BATCH, plan.seconds).rate)
            show("Batches, first and last run", f"{rates[0]:>9,.0f} and {rates[-1]:,.0f} a second")
            show_speed("Singles at the end", server.time(SINGLE, plan.seconds))
            peak_kib = proc_figure(server.pid, "status", "VmHWM")
        started = time.perf_counter()
        with holdfast.serving(folder) as server:
            orders = server.reserved("HOT")
            show("Restart after kill -9", f"{time.perf_counter() - started:>9.1f} s")
            show("A page", f"at {few:,} and {orders:,} orders")
            for name, page_ms in time_pages_ms(server, since).items():
                show(f"  {name}", f"{small_pages[name]:>9.1f} and {page_ms:.1f} ms")
            started = time.perf_counter()
            verdict = "no drift" if server.call("/v1/check")["ok"] else "DRIFT"
            show("The check", f"{time.perf_counter() - started:>9.1f} s, {verdict}")
            peak_kib = max(peak_kib, proc_figure(server.pid, "status", "VmHWM"))
        show("Peak memory", f"{peak_kib / 1024:>9,.0f} MiB")
        stored_bytes = sum(file.stat().st_size for file in (folder / "data/store").iterdir())
        show("On disk", f"{stored_bytes / orders:>9,.0f} bytes an order")
