import argparse
import resource

from bench import feeds, files, flash_sale, large_store, returns, shop, sql
from bench.figures import Plan

CASES = {case.__name__: case for case in (
    flash_sale.single, flash_sale.batch, flash_sale.sold_out, flash_sale.crowd, flash_sale.limited,
    shop.baskets, shop.actions, shop.expiry, returns.returns, returns.backlog, returns.upkeep,
    files.files, large_store.large, sql.sql, sql.sql_skus, sql.sql_batches, sql.sql_upkeep,
    feeds.sinks, feeds.sink_rates, feeds.sink_delay, feeds.queues)}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Run nothing else meanwhile. The cases, of which the default is all:\n\n"
        + "\n".join(f"  {name:<13}{case.__doc__}" for name, case in CASES.items()))
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--rounds", type=int, default=5, help="interleaved rounds (5)")
    parser.add_argument("--seconds", type=int, default=5, help="length of a run (5)")
    parser.add_argument("--stored-orders", type=int, default=10_000_000,
                        help="size of the large store (10000000)")
    parser.add_argument("--databases", type=lambda text: text.split(","),
                        default=list(sql.DATABASES),
                        help=f"for the sql cases ({','.join(sql.DATABASES)})")
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if unknown := set(options.databases) - sql.DATABASES.keys():
        parser.error(f"no such database: {', '.join(sorted(unknown))}")

    _, files_max = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(files_max, 65_536), files_max))
    for name in options.cases or CASES:
        print(f"{name}: {CASES[name].__doc__}", flush=True)
        CASES[name](Plan(options.rounds, options.seconds, options.stored_orders, options.databases))


main()
