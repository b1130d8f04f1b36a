"""What the heading of a trace's column says that the column holds."""

import re

TIME_UNITS = {
    word: seconds
    for seconds, names in {
        1.0: "s sec secs second seconds",
        1e-3: "ms msec msecs milli millis millisec millisecs millisecond milliseconds",
        1e-6: "us μs usec usecs μsec micros microsec microsecs microsecond microseconds",
        1e-9: "ns nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds",
    }.items()
    for word in names.split()
}
SIZE_WORDS = {"bytes", "byte", "size", "length"}
_MULTIPLES = "k m g ki mi gi kilo mega giga kibi mebi gibi"
OTHER_UNITS = {"bit", "bits"} | {
    multiple + unit
    for multiple in _MULTIPLES.split()
    for unit in ("b", "bit", "bits", "byte", "bytes")
}
TIME_WORDS = {"time", "timestamp"}
STAMP_WORDS = {"pts", "dts"}

_PACE_WORDS = {"fps", "framerate", "duration", "interval", "timecode"}
# With one of these, a size is not that of one frame.
_OTHER_SIZES = {"cum", "cumulative", "accumulated", "running", "offset", "pos", "position"}
_OTHER_SIZES |= {"gop", "group", "depth"}
_OTHER_SIZES |= {"buffer", "queue", "window", "header", "padding", "block", "segment", "file"}
_OTHER_SIZES |= {"audio", "subtitle", "subtitles", "metadata", "overhead", "fec", "parity", "mtu"}
# With any word but these, a time may be that of something else, such as the encoder's work.
_PLAIN_TIMES = {"frame", "presentation", "display", "in", "pkt", "packet", "best", "effort"}
_PLAIN_TIMES |= {*TIME_WORDS, *STAMP_WORDS, *TIME_UNITS}
_KEY_WORDS = {"key", "iframe", "idr", "intra", "sync"}
_RATE_WORDS = {"rate", "bps", "kbps", "per"}
_JOINED = re.compile(
    "(frame|pict|picture|slice|pkt|packet|gop|total|key|is|time)"
    "(type|size|length|time|timestamp|key|keyframe|frame|ms|us|ns|sec)|(.{3,})(bytes)"
)


def words_of(heading: str) -> set[str]:
    """`frame_type`, `FrameType` and `Frametype` have the same."""
    spaced = re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", heading)
    words: set[str] = set()
    for word in re.findall(r"[^\W\d_]+", spaced.casefold()):
        joined = word not in OTHER_UNITS and _JOINED.fullmatch(word)
        words |= words_of(" ".join(filter(None, joined.groups()))) if joined else {word}
    return words


def role_of(heading: str) -> str | None:
    """`total`, `key`, `stamp`, `other time` and `pace` count only for want of a plainer column."""
    words = words_of(heading)
    if words & (SIZE_WORDS | OTHER_UNITS):
        rest = words - SIZE_WORDS - OTHER_UNITS - TIME_UNITS.keys()
        is_other = words & _OTHER_SIZES or (rest and rest <= _RATE_WORDS)
        # With a number, as in bytes_500kbps or gop12_size, those words label a level.
        if is_other and not re.search(r"\d", heading):
            return "other size"
        if words & {"size", "length"} and words & (TIME_UNITS.keys() - {"s"}):
            return "pace"
        return "total" if words & {"total", "sum"} else "size"
    if "type" in words:
        return "type"
    rest = words - {"is", "frame", "flag"}
    if (rest and rest <= _KEY_WORDS) or (rest == {"i"} != words):
        return "key"
    if words & _PACE_WORDS or words == {"frame", "rate"}:
        return "pace"
    if words & TIME_WORDS:
        return "time" if words <= _PLAIN_TIMES else "other time"
    return "stamp" if words & STAMP_WORDS or (words and words <= TIME_UNITS.keys()) else None
