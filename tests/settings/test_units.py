import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p4price.base import units
from p4price.settings import Buffer

SEEDED = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("parse", "expected", "spellings"),
    [
        (units.parse_rate, 50e6, "50Mbit|50 Mbps|50mb/s|50 MBit/s|50MBIT|0.05Gbit|5e7 bps"),
        (units.parse_rate, 50e6, "50\u00a0Mb/s|50 megabits per second|6.25 Mbyte/s|50_000kbit"),
        (units.parse_rate, 2**20, "1Mibit"),
        (units.parse_time, 50e-6, "50us|50µs|50\u03bcs|50 usec|.05ms|50000ns|5e-5s|50US"),
        (units.parse_time, 90, "90s|1.5min|90 seconds|+90.0 S|\uff19\uff10s"),
        (units.parse_time, 0, "0|0ms|0.0"),
        (units.parse_size, 64000, "64kB|64 KB|64000B|64 kbytes"),
        (units.parse_size, 65536, "64KiB"),
        (units.parse_buffer, Buffer(100, "packets"), "100 packets|100p|100 Pkts"),
        (units.parse_buffer, Buffer(0.1, "s"), "100ms"),
        (units.parse_buffer, Buffer(1500000, "bytes"), "1.5MB"),
        (units.parse_integer, 1000, "1000|1_000|1e3|1000.0"),
        (units.parse_number, -2.5, "-2.5|−2.5|-25e-1"),
        (units.parse_share, 0.2, "20%|20 %"),
    ],
)
def test_spellings(parse, expected, spellings):
    for text in spellings.split("|"):
        assert parse(text) == expected, text


@pytest.mark.parametrize(
    ("parse", "text", "advice"),
    [
        (units.parse_rate, "50", "no unit; write 50Mbit"),
        (units.parse_rate, "50M", "write 50Mbit"),
        (units.parse_rate, "50ms", "does not fit here"),
        (units.parse_rate, "50MB/s", "write 50Mbit or 50Mbyte/s"),
        (units.parse_rate, "50MBPS", "bits or bytes"),
        (units.parse_rate, "1,000Mbit", "'1.000Mbit' or '1000Mbit'"),
        (units.parse_rate, "1 000 Mbit", "write '1000 Mbit'"),
        (units.parse_rate, "10³Mbit", "expected a rate"),
        (units.parse_time, "1,5ms", "write '1.5ms'$"),
        (units.parse_time, "5m", "5ms or 5s or 5min"),
        (units.parse_time, "1:30", "expected a time"),
        (units.parse_time, "1m30s", "expected a time"),
        (units.parse_size, "64kb", "bits or bytes"),
        (units.parse_buffer, "100", "100ms or 100kB or 100 packets"),
        (units.parse_buffer, "2.5 packets", "whole number"),
        (units.parse_buffer, "0ms", "no room"),
        (units.parse_integer, "010", "leading zero"),
        (units.parse_integer, "1.000", "could be 1 or 1000"),
        (units.parse_integer, "0x10", "whole number"),
        (units.parse_number, ".nan", "expected a number"),
        (units.parse_number, ".inf", "expected a number"),
        (units.parse_number, "1e999", "expected a number"),
        (units.parse_number, "true", "expected a number"),
        (units.parse_share, "20", "20%"),
    ],
)
def test_doubtful_text_is_refused_with_the_fix(parse, text, advice):
    with pytest.raises(ValueError, match=advice):
        parse(text)


@SEEDED
@given(st.floats(0, 1e13))
def test_formatting_loses_nothing(value):
    assert units.parse_time(units.format_time(value)) == value
    assert units.parse_rate(units.format_rate(value)) == value
