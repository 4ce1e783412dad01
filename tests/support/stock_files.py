"""Imports files through the command line, and writes them as people save them."""

from support.commands import json_lines_of


def saved(server, content):
    file = server.folder / "stock.csv"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def run_import(server, content, *arguments):
    return server.command("import", saved(server, content), *arguments)


def summary_of(server, content, *arguments, exit_code=0):
    (summary,) = json_lines_of(run_import(server, content, "--json", *arguments), exit_code)
    return summary


def tally(summary):
    return tuple(summary[kind] for kind in ("changed", "unchanged", "skipped", "refused"))


def each_row(change):
    return lambda text: "".join(change(row) + "\n" for row in text.splitlines())


def header(change):
    return lambda text: change(text[:text.index("\n")]) + text[text.index("\n"):]


def semicolons(text):
    return text.replace(",", ";")


WAYS_OF_SAVING = {
    "as it is": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no last newline": str.rstrip,
    "semicolons": semicolons,
    "tabs": lambda text: text.replace(",", "\t"),
    "20 rows of title": lambda text: "Stock, as of today\n" * 20 + text,
    "a title with quotes": lambda text: 'The "east" list\n' + text,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n"),
    "headers in capitals": header(str.upper),
    "spaced headers": header(lambda row: row.replace("_", " ").replace(",", " , ").title()),
    "Chinese headers": header(
        lambda row: "退货单号,商品编码,数量" if "return" in row else "商品编码,仓库,库存数量"),
    "all quoted": each_row(lambda row: '"' + row.replace(",", '","') + '"'),
    "other columns": each_row(lambda row: f'note,{row},"two\nlines"'),
    "columns reversed": each_row(lambda row: ",".join(reversed(row.split(",")))),
    "decimal commas": lambda text: semicolons(text).replace(".", ","),
    "grouped by commas": lambda text: text.replace("1234567", '"1,234,567"'),
    "grouped by points": lambda text: semicolons(text).replace("1234567", "1.234.567,00"),
    "grouped by spaces": lambda text: text.replace("1234567", "1\u00a0234\u00a0567"),
}
