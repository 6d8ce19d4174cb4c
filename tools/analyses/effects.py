"""A change as volume against price, or for a ratio, as mix against rate."""

import numpy as np

from tabletrace.workspace import Row, listed

from .contributors import Comparison
from .defaults import PRODUCTS, QUANTITIES, formula_of, member_key, quantity_of, words_of
from .splits import Split
from .study import label_column, number_column
from .wording import capital, plural
from .writeup import Insight

Effects = list[tuple[str, float]]
NEGLIGIBLE = 0.005


def effects_of(comparison: Comparison, splits: list[Split]) -> Insight | None:
    measure = comparison.step.measure
    if not comparison.step.change:
        return None
    effects = _mix_and_rate(splits) if measure.weight else _volume_and_price(comparison) if measure.is_total else []
    # Parts that do not make up the change would mislead, and a single part says nothing.
    if len(effects) < 2 or not np.isclose(sum(amount for _, amount in effects), comparison.step.change):
        return None
    return _insight(comparison, effects)


def _mix_and_rate(splits: list[Split]) -> Effects:
    """By the split in which the mix matters most, if it matters in any."""
    if not splits:
        return []
    mixed = max(splits, key=lambda split: abs(split.parts.mix.sum()))
    is_mixed = abs(mixed.parts.mix.sum()) > abs(mixed.total) / 2 and len(mixed.members) <= 12
    split = mixed if is_mixed else splits[0]
    mix, name = float(split.parts.mix.sum()), split.dimension.name
    return [(f"the mix by {name}", mix), (f"the rate within each {name}", split.total - mix)]


def _volume_and_price(comparison: Comparison) -> Effects:
    study, measure = comparison.study, comparison.step.measure
    numbers = [column for column in measure.inputs if column.role == "measure"]
    if not (measure.adds_over_time and numbers):
        return []
    quantity = quantity_of(study.workspace, study.rows)
    if quantity and all(words_of(column) & QUANTITIES for column in numbers):
        quantity = None
    product = member_key(study.workspace, study.rows, PRODUCTS) if quantity else None
    volume = f"sum({formula_of(quantity)})" if quantity else "count(*)"
    keys = [comparison.timeline.during(comparison.after), *([product.formula] if product else [])]
    grid = study.scan(f"{measure.name} and volume in both periods", [measure.formula, volume], keys, [comparison.both])
    (was, now), (sold, sells) = np.nan_to_num(grid.along(0, [False, True])).reshape(2, 2, -1)
    if min(sold.sum(), sells.sum()) <= 0 or (not quantity and sold.sum() == sells.sum()):
        return []
    by_volume = float((sells.sum() - sold.sum()) * was.sum() / sold.sum())
    rest = comparison.step.change - by_volume
    if not quantity:
        return [(f"the number of {plural(study.noun)}", by_volume), (f"{measure.name} per {study.noun}", rest)]
    if not product:
        return [("volume", by_volume), (f"{measure.name} per unit", rest)]
    both = (sold > 0) & (sells > 0)
    by_price = float((now[both] - sells[both] * was[both] / sold[both]).sum())
    is_takings = not any(words_of(column) & {"profit", "cost", "margin", "tax"} for column in numbers)
    price = "price after discounts" if _has_discounts(comparison) else "price"
    return [
        ("volume", by_volume),
        (f"the {product.name} mix", rest - by_price),
        (price if is_takings else f"{measure.name} per unit", by_price),
    ]


def _has_discounts(comparison: Comparison) -> bool:
    return any("discount" in words_of(column) for column in comparison.study.rows.columns)


def _insight(comparison: Comparison, effects: Effects) -> Insight:
    study, step, measure = comparison.study, comparison.step, comparison.step.measure
    labels = [name.removeprefix("the ") for name, _ in effects]
    rows: list[Row] = [[capital(label), amount] for label, (_, amount) in zip(labels, effects, strict=True)]
    title = f"Change in {measure.name}, by {'mix and rate' if measure.weight else 'volume and value'}"
    chart = comparison.waterfall(title, rows)
    columns = [label_column("due to"), measure.difference("Effect"), number_column("share of the change", "%")]
    fed_by = study.compiled([measure.formula], where=[comparison.both])
    shares = [[label, amount, comparison.share_of(float(amount))] for label, amount in rows]
    sheet = study.sheet(title, columns, shares, fed_by, [comparison.both for _ in rows])
    order = sorted(range(len(effects)), key=lambda at: -effects[at][1] * np.sign(step.change))
    said = []
    for at in order:
        name, amount = effects[at]
        size = sheet.cite(at, 1, measure.size_of(sheet.rows[at][1]))
        is_nothing = abs(amount) < NEGLIGIBLE * abs(step.change)
        said.append(f"{name} made next to no difference" if is_nothing else f"{name} {_did(amount)} {size}")
    main, amount = effects[order[0]]
    extent = "mostly" if amount / step.change > 0.5 else "chiefly"
    text = f"Of the {step.noun}, {listed(said)}."
    if any(" mix" in name for name, _ in effects):
        text += " Mix is the effect of a shift between groups that differ in " + (
            "rate." if measure.weight else "value."
        )
    return study.insight(f"The {step.noun} came {extent} from {main}", text, sheet, chart)


def _did(amount: float) -> str:
    return "took off" if amount < 0 else "added"
