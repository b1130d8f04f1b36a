"""Talks to the runner on standard input: plan, ready, epoch, any earlier end, then a report."""

import asyncio
import gc
import os
import sys
from contextlib import ExitStack
from multiprocessing.connection import Connection

from p4price.errors import P4PriceError
from p4price_hosts import mark_slow_start
from p4price_lab.runners.mininet.agent import bulk, constant, media, probes, tcp, udp, web
from p4price_lab.runners.mininet.agent.endpoint import Clock, Endpoint, Tasks
from p4price_lab.runners.mininet.agent.messages import Job, Plan, Report

# Each kind of traffic's source and sink.
ENDPOINTS: dict[str, tuple[type[Endpoint], type[Endpoint]]] = {
    "bulk": (bulk.BulkSource, bulk.BulkSink),
    "web": (web.WebSource, web.WebSink),
    "constant": (constant.ConstantSource, constant.ConstantSink),
    "voice": (constant.ConstantSource, constant.VoiceSink),
    "video": (media.MediaSource, media.MediaSink),
    "calls": (media.MediaSource, media.MediaSink),
    "ping": (probes.PingSource, Endpoint),
    "query": (probes.QuerySource, probes.QuerySink),
    "connect": (probes.ConnectSource, tcp.TcpSink),
}
UDP_ENDPOINTS: dict[str, tuple[type[Endpoint], type[Endpoint]]] = {
    "bulk": (udp.BulkSource, udp.UdpSink),
    "web": (udp.WebSource, udp.UdpSink),
}
_UNTIL_EXIT = ExitStack()  # what it holds goes with the host's namespace


def _kinds(job: Job) -> tuple[type[Endpoint], type[Endpoint]]:
    return (UDP_ENDPOINTS if job.over_udp else ENDPOINTS)[job.traffic]


async def serve(runner: Connection) -> None:
    plan: Plan = runner.recv()
    if plan.slow_start_on:
        _UNTIL_EXIT.enter_context(mark_slow_start(plan.slow_start_on))
    clock, tasks = Clock(), Tasks()
    sources = [_kinds(job)[0](job, plan, clock, tasks) for job in plan.sources]
    sinks = [_kinds(job)[1](job, plan, clock, tasks) for job in plan.sinks]
    endpoints = sources + sinks
    gc.freeze()
    runner.send("ready")
    clock.epoch = runner.recv()

    async def follow_runner() -> None:
        while (message := await asyncio.to_thread(runner.recv)) != "report":
            plan.duration = message

    async def measure() -> None:
        asked_to_report = asyncio.create_task(follow_runner())
        times = []
        for moment in plan.sample_times:
            await clock.sleep_until(moment)
            times.append(clock.now())
            for endpoint in endpoints:
                endpoint.sample()
            if moment >= plan.duration:
                break
        await asked_to_report
        for endpoint in endpoints:
            endpoint.finish()
        runner.send(
            Report(
                sample_times=times,
                sources={source.job.number: source.measured for source in sources},
                sinks={sink.job.number: sink.measured for sink in sinks},
            )
        )

    tasks.spawn(measure())
    for endpoint in endpoints:
        tasks.spawn(endpoint.run())
    # The agent lives on until the lab ends, so that no peer sees its connections reset.
    await tasks.failure


if __name__ == "__main__":
    try:
        asyncio.new_event_loop().run_until_complete(serve(Connection(sys.stdin.fileno())))
    except (OSError, P4PriceError) as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
