"""The page's charts, as static SVG: no script, font or data is fetched to show them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

import altair as alt
import vl_convert
from markupsafe import Markup

_INK, _BAND, _DROP, _SPIKE, _MUTED = "#1f3a5f", "#d5e2f0", "#b3261e", "#8a5300", "#55606e"
_WIDTH = 330  # Fits a phone at its natural size, and three fit a laptop.
_STYLE = {
    "font": "Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {"labelFontSize": 11, "labelColor": _MUTED, "gridColor": "#edf0f3", "domain": False},
}
_ANOMALIES = {
    "QUEDA": ("triangle-down", _DROP),
    "ALTA": ("triangle-up", _SPIKE),
    "FILIAL": ("diamond", _SPIKE),
}


def volume_chart(
    rows: Sequence[Mapping[str, Any]],
    days: Sequence[date],
    in_branches: Collection[date] = (),
    *,
    of_amount: bool = False,
) -> Markup:
    """Each day's figure over its normal band. An anomaly is a triangle, hollow once accepted."""
    known = {row["data_particao"]: row for row in rows}
    figure, prefix = ("valor", "valor_") if of_amount else ("linhas", "")
    # One day with a very wide range would flatten the line.
    top = 1.5 * max(
        float(max(row[figure], row.get(f"{prefix}limite_inferior") or 0)) for row in rows
    )
    values = [
        {
            "day": day.isoformat(),
            "figure": float(row[figure]) if row else None,
            "low": row.get(f"{prefix}limite_inferior"),
            "high": high and min(high, top if top > 0 else high),
            "status": "FILIAL" if day in in_branches else row.get(f"{prefix}situacao"),
            "accepted": bool(row.get("aceito_flag")),
        }
        for day in days
        for row in [known.get(day, {})]
        for high in [row.get(f"{prefix}limite_superior")]
    ]
    base = alt.Chart().encode(x=_days(days))
    counted = base.encode(y=alt.Y("figure:Q", title=None, axis=_amounts(",.0f")))
    layers = [
        base.mark_bar(color=_BAND).encode(y="low:Q", y2="high:Q"),
        counted.mark_line(color=_INK, strokeWidth=1.5, point={"size": 10, "color": _INK}),
    ]
    unjudged = counted.mark_point(size=30, stroke=_MUTED, fill="white", opacity=1)
    layers.append(unjudged.transform_filter(alt.datum.status == "SEM_REFERENCIA"))
    for status, (shape, colour) in _ANOMALIES.items():
        fill = alt.when(alt.datum.accepted).then(alt.value("white")).otherwise(alt.value(colour))
        points = counted.mark_point(shape=shape, size=130, stroke=colour, opacity=1)
        layers.append(points.encode(fill=fill).transform_filter(alt.datum.status == status))
    return _svg(alt.layer(*layers, data={"values": values}), _WIDTH, 140)


def daily_bars(totals: Mapping[date, float], days: Sequence[date]) -> Markup:
    values = [{"day": day.isoformat(), "total": totals.get(day, 0)} for day in days]
    chart = alt.Chart({"values": values}).mark_bar(color=_INK, width={"band": 0.7})
    y = alt.Y("total:Q", title=None, axis=_amounts(",.3~r"))
    return _svg(chart.encode(x=_days(days), y=y), _WIDTH, 140)


def ranked_bars(totals: Sequence[tuple[str, int]]) -> Markup:
    """Bars in the order given, which is from the largest down."""
    values = [{"name": name, "total": total} for name, total in totals]
    base = alt.Chart().encode(
        # With room after the longest bar for its figure.
        x=alt.X("total:Q", axis=None, scale=alt.Scale(domainMax=1.5 * totals[0][1], nice=False)),
        y=alt.Y(
            "name:N",
            sort=None,
            title=None,
            axis=alt.Axis(ticks=False, labelLimit=200, labelFontSize=10, labelPadding=4),
        ),
    )
    labels = base.mark_text(align="left", dx=4).encode(text=alt.Text("total:Q", format=",d"))
    layers = alt.layer(base.mark_bar(color=_INK, height=12), labels, data={"values": values})
    return _svg(layers, _WIDTH, 12 + 24 * len(values))


def _days(days: Sequence[date]) -> alt.X:
    # Days stay text, so that no time zone can move one. The last is always labelled.
    labelled = [day.isoformat() for day in days[:: -max(1, (len(days) + 4) // 5 + 1)]]
    as_read = "slice(datum.value, 8, 10) + '/' + slice(datum.value, 5, 7)"
    return alt.X(
        "day:O",
        title=None,
        axis=alt.Axis(values=labelled, labelExpr=as_read, labelAngle=0),
        scale=alt.Scale(domain=[day.isoformat() for day in days], paddingInner=0),
    )


def _amounts(spelling: str) -> alt.Axis:
    whole: dict[str, Any] = {"tickMinStep": 1} if spelling.endswith("0f") else {}
    return alt.Axis(tickCount=4, ticks=False, format=spelling, labelPadding=4, **whole)


def _svg(chart: Any, width: int, height: int) -> Markup:
    sized = chart.properties(width=width, height=height, autosize={"type": "fit"})
    # The page describes each chart in words, so its marks need no description.
    spec = sized.to_dict(validate=False) | {"config": _STYLE | {"aria": False}}
    return Markup(vl_convert.vegalite_to_svg(spec, format_locale="pt-BR", allowed_base_urls=[]))
