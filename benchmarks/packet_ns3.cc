// The network of packet_speed.py in ns-3: point-to-point links and fixed routes, without IP, which would slow it.
// Reads the network on standard input. Prints the hops made, the mean delay and the CPU seconds.
#include <ctime>
#include <iostream>
#include <vector>

#include "ns3/core-module.h"
#include "ns3/network-module.h"
#include "ns3/point-to-point-module.h"

using namespace ns3;

struct Flow {
  double meanGap;
  std::vector<int> ports;
};
struct Journey {
  Time born;
  int flow;
  size_t hop;
};

static const int kPppHeader = 2, kIpv4Protocol = 0x0800;
static NetDeviceContainer ports;
static std::vector<Flow> flows;
static std::vector<Journey> journeys;  // by the packet's uid
static Ptr<ExponentialRandomVariable> gaps;
static long wanted, delivered, hops, bytes;
static double delays;

static void Forward(Ptr<Packet> packet) {
  Journey& journey = journeys[packet->GetUid()];
  Ptr<NetDevice> port = ports.Get(flows[journey.flow].ports[journey.hop++]);
  port->Send(packet, port->GetBroadcast(), kIpv4Protocol);
  hops++;
}

static bool Receive(Ptr<NetDevice>, Ptr<const Packet> packet, uint16_t, const Address&) {
  Journey& journey = journeys[packet->GetUid()];
  if (journey.hop < flows[journey.flow].ports.size()) {
    Forward(packet->Copy());
  } else {
    delays += (Simulator::Now() - journey.born).GetSeconds();
    if (++delivered == wanted) Simulator::Stop();
  }
  return true;
}

static void Emit(int flow, bool first) {
  Simulator::Schedule(Seconds(gaps->GetValue(flows[flow].meanGap, 0)), &Emit, flow, false);
  if (first) return;
  Ptr<Packet> packet = Create<Packet>(bytes - kPppHeader);
  journeys.resize(packet->GetUid() + 1);
  journeys.back() = {Simulator::Now(), flow, 0};
  Forward(packet);
}

int main() {
  size_t nodeCount, linkCount, flowCount, buffer;
  std::cin >> wanted >> bytes >> buffer >> nodeCount >> linkCount >> flowCount;
  NodeContainer nodes;
  nodes.Create(nodeCount);
  for (size_t link = 0; link < linkCount; link++) {
    int one, other;
    double capacity, delay;
    std::cin >> one >> other >> capacity >> delay;
    PointToPointHelper line;
    line.SetDeviceAttribute("DataRate", DataRateValue(DataRate(uint64_t(capacity))));
    line.SetChannelAttribute("Delay", TimeValue(Seconds(delay)));
    line.SetQueue("ns3::DropTailQueue", "MaxSize", QueueSizeValue(QueueSize(PACKETS, buffer - 1)));
    line.DisableFlowControl();
    ports.Add(line.Install(nodes.Get(one), nodes.Get(other)));
  }
  for (size_t port = 0; port < ports.GetN(); port++) ports.Get(port)->SetReceiveCallback(MakeCallback(&Receive));
  gaps = CreateObject<ExponentialRandomVariable>();
  flows.resize(flowCount);
  for (size_t flow = 0; flow < flowCount; flow++) {
    size_t length;
    std::cin >> flows[flow].meanGap >> length;
    flows[flow].ports.resize(length);
    for (int& port : flows[flow].ports) std::cin >> port;
    Emit(flow, true);
  }
  std::clock_t began = std::clock();
  Simulator::Run();
  std::cout << hops << " " << delays / delivered << " " << double(std::clock() - began) / CLOCKS_PER_SEC << "\n";
  Simulator::Destroy();
}
