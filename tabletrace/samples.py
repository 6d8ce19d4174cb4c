"""Where the app's own files are, in a clone or an installed wheel, and the samples among them."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).parent
WEB_ROOT = _PACKAGE / "web" if (_PACKAGE / "web").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class Sample:
    title: str
    about: str
    names: tuple[str, ...]
    question: str

    @property
    def files(self) -> list[Path]:
        return [WEB_ROOT / "sample_data" / f"{name}.csv" for name in self.names]


SALES = Sample(
    "Sales", "One tidy table: two years of revenue by region and category.", ("sales",), "Revenue by region in 2025"
)
SAMPLES = (
    SALES,
    Sample(
        "Shop",
        "Four related tables: customers, orders, their items and products.",
        ("customers", "products", "orders", "order_items"),
        "Top 5 products by revenue",
    ),
    Sample(
        "Messy export",
        "Titles, decimal commas, refunds in brackets and a total row.",
        ("messy_export",),
        "Total amount by month",
    ),
)
