import pytest

from p4price.switch import Shape
from p4price.targets.traffic.bmv2 import packet_limits

LINK = Shape(rate_bps=12e6, buffer_bytes=150_000, frame_bytes=1500)  # 1000 a second, 100 ms


@pytest.mark.parametrize(
    ("packets_per_s", "mean_frame_bytes", "limits"),
    [
        (0, 0, (1000, 100)),
        (1000, 1500, (1000, 100)),
        (1500, 1000, (1500, 150)),  # smaller packets: the same bytes and the same 100 ms
        (400, 60, (1000, 100)),  # a few ACKs leave the limit where full-size packets need it
        (1000, 60, (2000, 200)),
        (25_000, 60, (25_000, 2500)),
    ],
)
def test_limits_follow_the_packet_size(packets_per_s, mean_frame_bytes, limits):
    assert packet_limits(LINK, packets_per_s, mean_frame_bytes) == limits


def test_no_rate_is_unlimited_and_a_tiny_rate_is_not():
    assert packet_limits(Shape(None, 15_000, 1500), 0, 0) == (0, 10)
    assert packet_limits(Shape(1000, 1500, 1500), 0, 0) == (1, 1)
