// Preloaded into ranks that have no sandbox. It resolves the names in POTLUCK_ADDRESSES, which is "name=address ...",
// by asking the C library for the address instead. A sandbox has an /etc/hosts for that.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

struct node {
    char *name, *address;
};

static struct node *nodes;
static size_t node_count;

__attribute__((constructor)) static void read_nodes(void) {
    const char *given = getenv("POTLUCK_ADDRESSES");
    if (!given) return;
    size_t length = strlen(given) + 1;
    size_t most = length / 8;
    nodes = malloc(most * sizeof *nodes + length);
    char *rest = nodes ? memcpy(nodes + most, given, length) : NULL;
    while (rest && node_count < most) {
        char *address = strsep(&rest, " ");
        char *name = strsep(&address, "=");
        if (address) nodes[node_count++] = (struct node){name, address};
    }
}

static const struct node *named(const char *name) {
    for (size_t i = 0; name && i < node_count; i++)
        if (strcasecmp(nodes[i].name, name) == 0) return &nodes[i];
    return NULL;
}

// Loopback keeps its own name.
static const struct node *at(int family, const void *address) {
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)address))
        address = (const char *)address + sizeof(struct in6_addr) - sizeof(struct in_addr);
    else if (family != AF_INET) return NULL;
    char text[INET_ADDRSTRLEN];
    if (!inet_ntop(AF_INET, address, text, sizeof text) || strcmp(text, "127.0.0.1") == 0) return NULL;
    for (size_t i = 0; i < node_count; i++)
        if (strcmp(nodes[i].address, text) == 0) return &nodes[i];
    return NULL;
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    const struct node *node = named(name);
    int error = REAL(getaddrinfo)(node ? node->address : name, service, hints, found);
    if (node && error == 0 && (*found)->ai_canonname) {
        free((*found)->ai_canonname);
        (*found)->ai_canonname = strdup(node->name);
    }
    return error;
}

int getnameinfo(const struct sockaddr *address, socklen_t length, char *name, socklen_t name_size, char *service,
                socklen_t service_size, int flags) {
    const struct node *node = NULL;
    if (length >= sizeof(struct sockaddr_in6) && address->sa_family == AF_INET6)
        node = at(AF_INET6, &((const struct sockaddr_in6 *)address)->sin6_addr);
    else if (length >= sizeof(struct sockaddr_in) && address->sa_family == AF_INET)
        node = at(AF_INET, &((const struct sockaddr_in *)address)->sin_addr);
    if (!node || !name || (flags & NI_NUMERICHOST) || strlen(node->name) >= name_size)
        return REAL(getnameinfo)(address, length, name, name_size, service, service_size, flags);
    memcpy(name, node->name, strlen(node->name) + 1);
    return service ? REAL(getnameinfo)(address, length, NULL, 0, service, service_size, flags & ~NI_NAMEREQD) : 0;
}

struct hostent *gethostbyname(const char *name) {
    const struct node *node = named(name);
    struct hostent *found = REAL(gethostbyname)(node ? node->address : name);
    if (node && found) found->h_name = node->name;
    return found;
}

int gethostbyname_r(const char *name, struct hostent *entry, char *room, size_t size, struct hostent **found,
                    int *why) {
    const struct node *node = named(name);
    int error = REAL(gethostbyname_r)(node ? node->address : name, entry, room, size, found, why);
    if (node && error == 0 && *found) (*found)->h_name = node->name;
    return error;
}

int gethostbyaddr_r(const void *address, socklen_t length, int family, struct hostent *entry, char *room, size_t size,
                    struct hostent **found, int *why) {
    const struct node *node = family == AF_INET && length == sizeof(struct in_addr) ? at(family, address) : NULL;
    return node ? gethostbyname_r(node->name, entry, room, size, found, why)
                : REAL(gethostbyaddr_r)(address, length, family, entry, room, size, found, why);
}
