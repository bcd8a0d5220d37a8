"""The units and currencies that a number may be written with."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.words import text_array

BLANKS = r" '’\x{a0}\x{202f}\x{2009}"  # noqa: RUF001
PERCENT = "%"

# Blanks part the units, and = the spellings of one unit. Letter case counts.
_CURRENCY_SIGNS = "$ € £ ¥=￥ ₹ ₩ ₽ ₺ ₪ ₫ ₴ ₦ ₱ ฿ R$ A$ C$ HK$ NZ$ S$ US$ Rs=Rs."
_CURRENCY_NAMES = (
    "US$=USD €=EUR £=GBP ₹=INR R$=BRL A$=AUD C$=CAD JPY CNY CHF SEK NOK DKK CZK HUF HKD NZD SGD MXN ZAR KRW RUB "
    "kr=kr.=Kr=Kr. zł=PLN Kč Ft Rp lei 円 元"
)
_MEASURES = (
    "nm µm=μm=um mm cm m km in=inch=inches ft=feet yd mi=mile=miles m²=m2=sqm km²=km2 cm²=cm2 ft²=sqft ha "
    "ml=mL cl dl cc m³=m3 cm³=cm3 gal µg=μg=mcg mg g kg=Kg=KG=kgs oz lb=lbs "
    "ms sec=secs=second=seconds min=mins=minute=minutes h=hr=hrs=hour=hours day=days week=weeks month=months "
    "year=years=yr=yrs km/h=kph m/s mph mpg rpm bpm °C=℃ °F=℉ ° Hz kHz MHz GHz kB=KB MB GB TB Mbps px dB "
    "kW MW Wh kWh hp=bhp mAh mV kV mA Nm kJ cal kcal Pa hPa kPa MPa bar psi mmHg ppm mg/dL=mg/dl mmol/L=mmol/l "
    "mg/L=mg/l g/dL=g/dl kg/m²=kg/m2"
)
# These need a blank before them, since 2A is a seat and 1990s a decade.
_LETTERS = "sec=s t l=L A V W K N J"


def _table(*listings: str) -> dict[str, str]:
    """Each spelling, with the first spelling of its unit."""
    units = [entry.split("=") for listing in listings for entry in listing.split()]
    return {spelling: spellings[0] for spellings in units for spelling in spellings}


def _any_of(*listings: str) -> str:
    return "|".join(map(re.escape, sorted(_table(*listings), key=len, reverse=True)))  # Rs. before Rs


_UNITS = _table(PERCENT, _CURRENCY_SIGNS, _CURRENCY_NAMES, _MEASURES, _LETTERS)
CURRENCIES = frozenset(_table(_CURRENCY_SIGNS, _CURRENCY_NAMES).values())

# A name before a number needs a blank too, since CAD1 is a code.
_BEFORE = rf"(?:{_any_of(PERCENT, _CURRENCY_SIGNS)})[{BLANKS}]?|(?:{_any_of(_CURRENCY_NAMES)})[{BLANKS}]"
_AFTER = (
    rf"[{BLANKS}]?(?:{_any_of(PERCENT, _CURRENCY_SIGNS, _CURRENCY_NAMES, _MEASURES)})|[{BLANKS}](?:{_any_of(_LETTERS)})"
)
_NUMBER = rf"[+-]?[.,]?\d(?:[\d.,{BLANKS}]*[\d.,])?(?:[eE][+-]?\d+)?"
_HAS_UNIT = rf"^(?:[+-]?(?:{_BEFORE}){_NUMBER}|{_NUMBER}(?:{_AFTER}))$"
_PARTS = rf"^(?P<sign>[+-]?)(?P<before>{_BEFORE})?(?P<number>{_NUMBER})(?P<after>.*)$"


def split_units(values: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each value without its unit, and that unit or null."""
    has_unit = pc.match_substring_regex(values, _HAS_UNIT)
    if not pc.any(has_unit).as_py():
        return values, pa.nulls(len(values), values.type)
    sign, before, number, after = pc.extract_regex(pc.if_else(has_unit, values, None), _PARTS).flatten()
    nothing = pa.scalar("", values.type)
    bare = pc.binary_join_element_wise(sign, number, nothing)
    written = pc.replace_substring_regex(pc.binary_join_element_wise(before, after, nothing), f"[{BLANKS}]", "")
    units = text_array(list(_UNITS.values())).take(pc.index_in(written, text_array(list(_UNITS))))
    return pc.coalesce(bare, values), units
