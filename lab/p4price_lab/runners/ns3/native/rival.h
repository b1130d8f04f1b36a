// One of ns-3's own queue discs on a port, counted the way that our pipeline counts.
#pragma once

#include "api.h"
#include "link.h"

class Rival {
  public:
    Rival(Port &port, const RivalSpec &spec);
    RivalCounts read();

    std::vector<uint64_t> histogram;

  private:
    void count(Frame &frame, int64_t now);

    ns3::Ptr<ns3::QueueDisc> queue;
    std::string overflow_reason;
    std::vector<uint32_t> edges_us;
    RivalCounts counts = {};
    uint64_t wait_ns = 0;
};
