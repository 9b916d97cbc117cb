// A job's own network: a namespace with loopback and, if it has an address, one device whose packets the agent carries.
#include "lasting.h"
#include "namespaces.h"
#include "roles.h"
#include "system.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

// As in Java's OverlayPlan. A full packet and its frame's header fill four frames of a circuit.
#define DEVICE "potluck0"
enum { PREFIX = 16, MTU = 65340 };

// The device drops what its queue has no room for, so the queue holds more than the ranks' sockets can have under way.
// Nothing is lost on a circuit either, so to send again after the usual 200 ms would only add to a slow link's load.
enum { QUEUED_PACKETS = 16384, RESEND_AFTER_MILLIS = 8000 };

static int device = -1;

static void change(int control, unsigned long what, const char *name, struct ifreq request) {
    strncpy(request.ifr_name, name, IFNAMSIZ - 1);
    must(ioctl(control, what, &request), "cannot set up the job's network device");
}

static struct ifreq with_address(in_addr_t address) {
    struct ifreq request = {0};
    memcpy(&request.ifr_addr, &(struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {address}},
           sizeof request.ifr_addr);
    return request;
}

struct number {
    struct rtattr header;
    uint32_t value;
};

enum { NUMBER = sizeof(struct number) };

static void ask_kernel(const struct nlmsghdr *request) {
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } answer = {.result.error = -EPROTO};
    int kernel = must(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "cannot set up the job's network");
    if (write_all(kernel, request, request->nlmsg_len)) read_all(kernel, &answer, sizeof answer);
    errno = -answer.result.error;
    if (errno != 0) die(CANNOT, "cannot set up the job's network");
    close(kernel);
}

// The ioctl for the queue is only for the machine's root.
static void set_sizes(void) {
    struct {
        struct nlmsghdr header;
        struct ifinfomsg link;
        struct number packet, queue;
    } request = {
        {.nlmsg_len = sizeof request, .nlmsg_type = RTM_SETLINK, .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK},
        {.ifi_index = (int)if_nametoindex(DEVICE)},
        {{NUMBER, IFLA_MTU}, MTU},
        {{NUMBER, IFLA_TXQLEN}, QUEUED_PACKETS},
    };
    ask_kernel(&request.header);
}

static void set_route_with_slow_resends(in_addr_t network) {
    struct {
        struct nlmsghdr header;
        struct rtmsg route;
        struct number destination, interface;
        struct rtattr metrics;
        struct number locked, resend_after;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = RTM_NEWROUTE,
         .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_REPLACE},
        {.rtm_family = AF_INET,
         .rtm_dst_len = PREFIX,
         .rtm_table = RT_TABLE_MAIN,
         .rtm_protocol = RTPROT_BOOT,
         .rtm_scope = RT_SCOPE_LINK,
         .rtm_type = RTN_UNICAST},
        {{NUMBER, RTA_DST}, network},
        {{NUMBER, RTA_OIF}, if_nametoindex(DEVICE)},
        {sizeof(struct rtattr) + 2 * NUMBER, RTA_METRICS},
        {{NUMBER, RTAX_LOCK}, 1 << RTAX_RTO_MIN},
        {{NUMBER, RTAX_RTO_MIN}, RESEND_AFTER_MILLIS},
    };
    ask_kernel(&request.header);
}

static void make_device(int control, in_addr_t address) {
    in_addr_t mask = htonl(UINT32_MAX << (32 - PREFIX));
    // These only spare work, and a kernel may lack them.
    write_file("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1");
    write_file("/proc/sys/net/ipv4/tcp_congestion_control", "reno"); // the circuit's own TCP sets the pace
    write_file("/proc/sys/net/ipv4/tcp_early_retrans", "0");
    write_file("/proc/sys/net/ipv4/tcp_retries2", "127"); // a patient job may wait for an hour
    write_file("/proc/sys/net/ipv4/tcp_rmem", "4096 1048576 2097152");
    write_file("/proc/sys/net/ipv4/tcp_wmem", "4096 262144 2097152");
    device = must(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC), "cannot open /dev/net/tun");
    change(device, TUNSETIFF, DEVICE, (struct ifreq){.ifr_flags = IFF_TUN | IFF_NO_PI});
    set_sizes();
    change(control, SIOCSIFADDR, DEVICE, with_address(address));
    change(control, SIOCSIFNETMASK, DEVICE, with_address(mask));
    change(control, SIOCSIFFLAGS, DEVICE, (struct ifreq){.ifr_flags = IFF_UP | IFF_NOARP});
    set_route_with_slow_resends(address & mask);
}

static int hand_over(int handed[MAX_HANDED]) {
    if (device < 0) return 0;
    handed[0] = dup(device);
    return 1;
}

int hold_network(const char *socket_name, const char *address, const char *user) {
    listen_for_agents(socket_name);
    make_namespaces(CLONE_NEWNET, user, NULL);
    int control = must(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "cannot make a socket");
    change(control, SIOCSIFFLAGS, "lo", (struct ifreq){.ifr_flags = IFF_UP});
    if (*address) make_device(control, inet_addr(address));
    attend_agents((struct role){hand_over, NULL});
}
