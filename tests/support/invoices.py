"""A shop's invoices, in the layout of the UCI "Online Retail" data set: read, or made up."""

import csv
import random
from collections import Counter
from dataclasses import dataclass, field

# Charges that the shop books as if they were goods.
FEES = ("POST", "DOT", "M", "BANK CHARGES")


@dataclass
class Invoice:
    number: str
    customer: str | None
    rows: list = field(default_factory=list)  # (sku, quantity), negative for a credit or write-off

    @property
    def is_credit_note(self):
        return self.number.startswith("C")

    @property
    def is_write_off(self):
        return not self.is_credit_note and self.rows[0][1] < 0


def read_invoices(folder):
    invoices = {}
    for file in sorted(folder.glob("*.csv")):
        with file.open(newline="", encoding="utf-8", errors="replace") as text:
            for row in csv.DictReader(text):
                number = row["InvoiceNo"]
                invoice = invoices.setdefault(number, Invoice(number, row["CustomerID"] or None))
                invoice.rows.append((row["StockCode"], int(row["Quantity"])))
    assert invoices, f"{folder} has no invoices"
    return list(invoices.values())


def make_up_invoices():
    """Has the real ones' quirks: a huge invoice, a SKU twice in one, SKUs that differ only in
    case, guests, fees, and credit notes for goods that were sold before the records begin."""
    chance = random.Random(1)
    goods = [f"{10_000 + number}{suffix}" for number in range(400) for suffix in ("", "A", "a")]

    def rows(size, sign):
        skus = chance.choices(goods, k=size)
        skus += chance.choices([skus[0], *FEES], k=chance.randrange(3))
        return [(sku, sign * chance.choice([1, 1, 2, 6, 12, 480])) for sku in skus]

    invoices = []
    for number in range(500_000, 500_400):
        customer = f"{chance.randrange(12_000, 12_100)}.0" if chance.random() < 0.75 else None
        kind = chance.random()
        if kind < 0.15:
            invoices.append(Invoice(f"C{number}", customer, rows(chance.randint(1, 4), -1)))
        elif kind < 0.2:
            invoices.append(Invoice(str(number), None, rows(1, -1)))
        else:
            invoices.append(Invoice(str(number), customer, rows(chance.randint(1, 30), 1)))
    invoices.insert(200, Invoice("600000", None, rows(1_200, 1)))
    invoices.insert(300, Invoice("C600001", None, [("NEVER SOLD", -2)]))
    return invoices


def tally(invoices):
    """Returns the units that left and the units that came back, for each SKU but the fees."""
    left, came_back = Counter(), Counter()
    for invoice in invoices:
        for sku, quantity in invoice.rows:
            if sku not in FEES:
                (came_back if invoice.is_credit_note else left)[sku] += abs(quantity)
    return left, came_back
