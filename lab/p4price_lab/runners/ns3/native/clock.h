// ns-3's clock in whole nanoseconds, and a timer that allocates nothing when it is set.
#pragma once

#include <functional>
#include <vector>

#include <ns3/simulator.h>

inline int64_t now_ns() {
    return ns3::Simulator::Now().GetTimeStep();
}

// Never put back or cancelled while its owner lives, so the action must expect needless calls.
class Timer {
  public:
    explicit Timer(std::function<void()> action) : event(ns3::Create<Event>(std::move(action))) {}
    Timer(const Timer &) = delete;
    ~Timer() {
        event->Cancel();
    }

    // Makes sure of a call at `time` or sooner.
    void ring_by(int64_t time, int64_t now) {
        if (!event->pending.empty() && event->pending.back() <= time)
            return;
        event->pending.push_back(time);
        ns3::Simulator::Schedule(ns3::TimeStep(time - now), ns3::Ptr<ns3::EventImpl>(event));
    }

  private:
    struct Event : ns3::EventImpl {
        explicit Event(std::function<void()> action) : action(std::move(action)) {}
        void Notify() override {
            pending.pop_back();
            action();
        }
        std::function<void()> action;
        std::vector<int64_t> pending; // soonest last
    };
    ns3::Ptr<Event> event;
};
