"""Stock files in and out."""

import random
from pathlib import Path

from bench import holdfast
from bench.figures import Plan, show
from bench.process import proc_figure, scratch_folder


def write_stock_file(file: Path, rows: int) -> Path:
    """SKUs in no order, which is the harder case."""
    numbers = random.Random(rows).sample(range(10**9), rows)
    file.write_text("sku,quantity\n" + "".join(f"SKU-{number:09},{number % 500}\n"
                                               for number in numbers))
    return file


def show_peak_memory(server: holdfast.Holdfast) -> None:
    show("  peak memory so far", f"{proc_figure(server.pid, 'status', 'VmHWM') / 1024:>9,.0f} MiB")


def files(plan: Plan) -> None:
    """Importing and exporting a million levels"""
    with scratch_folder() as folder:
        for rows in (100_000, 1_000_000):
            file = write_stock_file(folder / "stock.csv", rows)
            with scratch_folder() as data, holdfast.serving(data) as server:
                server.show_command(f"{rows:,} rows, new SKUs", "import", file)
                show_peak_memory(server)
                server.show_command("  again", "import", file)
                show_peak_memory(server)
                server.show_command("  dry run", "import", file, "--dry-run")
                server.show_command("  export", "export")
        with holdfast.fresh() as server:
            server.time_beside_orders(
                lambda: server.show_command("1,000,000 rows beside orders", "import", file),
                plan.seconds)
