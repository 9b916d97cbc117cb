/* far-link TAP TAP MILLISECONDS PERCENT: joins two tap devices by a link with that delay and loss, each way.
 * It stands in for netem, which not every kernel has. */
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { ROOM = 16384 };

static struct {
  double due;
  int to;
  ssize_t length;
  char bytes[1600];
} frames[ROOM];

static double now_millis(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static struct pollfd open_tap(const char *name) {
  struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
  strncpy(request.ifr_name, name, IFNAMSIZ - 1);
  int tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
  if (ioctl(tap, TUNSETIFF, &request) < 0) perror(name), exit(1);
  return (struct pollfd){.fd = tap, .events = POLLIN};
}

int main(int argc, char **argv) {
  if (argc != 5) return 2;
  double delay = atof(argv[3]), loss = atof(argv[4]);
  struct pollfd taps[] = {open_tap(argv[1]), open_tap(argv[2])};
  for (unsigned first = 0, end = 0;; poll(taps, 2, first == end ? -1 : 1)) {
    for (int i = 0; i < 2; i++) {
      for (int batch = 0; taps[i].revents && batch < 64; batch++) {
        frames[end % ROOM].length = read(taps[i].fd, frames[end % ROOM].bytes, sizeof frames->bytes);
        if (frames[end % ROOM].length < 0 && errno == EAGAIN) break;
        if (frames[end % ROOM].length < 0) return 0;
        frames[end % ROOM].to = taps[1 - i].fd;
        frames[end % ROOM].due = now_millis() + delay;
        if (drand48() * 100 >= loss && end - first < ROOM - 1) end++;
      }
    }
    for (; first != end && frames[first % ROOM].due <= now_millis(); first++)
      if (write(frames[first % ROOM].to, frames[first % ROOM].bytes, frames[first % ROOM].length) < 0) return 0;
  }
}
