from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CounterColumns(_message.Message):
    __slots__ = ("entities",)
    class CounterEntry(_message.Message):
        __slots__ = ("counter_id", "index", "data")
        COUNTER_ID_FIELD_NUMBER: _ClassVar[int]
        INDEX_FIELD_NUMBER: _ClassVar[int]
        DATA_FIELD_NUMBER: _ClassVar[int]
        counter_id: _containers.RepeatedScalarFieldContainer[int]
        index: _containers.RepeatedScalarFieldContainer[bytes]
        data: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, counter_id: _Optional[_Iterable[int]] = ..., index: _Optional[_Iterable[bytes]] = ..., data: _Optional[_Iterable[bytes]] = ...) -> None: ...
    class Entity(_message.Message):
        __slots__ = ("counter_entry",)
        COUNTER_ENTRY_FIELD_NUMBER: _ClassVar[int]
        counter_entry: CounterColumns.CounterEntry
        def __init__(self, counter_entry: _Optional[_Union[CounterColumns.CounterEntry, _Mapping]] = ...) -> None: ...
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    entities: CounterColumns.Entity
    def __init__(self, entities: _Optional[_Union[CounterColumns.Entity, _Mapping]] = ...) -> None: ...
