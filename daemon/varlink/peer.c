#include "daemon/varlink/peer.h"

#include "schema/base/base.h"

#include <grp.h>
#include <sys/socket.h>
#include <unistd.h>

static bool peer_has_supplementary_group(int fd, gid_t group) {
    socklen_t size = 0;

    /* Given no room, it fails and reports the size. */
    getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
    CLEANUP(free) gid_t *groups = size > 0 ? malloc(size) : NULL;
    if (!groups || getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
        return false;
    for (size_t i = 0; i < size / sizeof *groups; i++)
        if (groups[i] == group)
            return true;
    return false;
}

bool peer_may_tune(int fd) {
    struct ucred peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return false;
    if (peer.uid == 0 || peer.uid == geteuid())
        return true;

    const struct group *group = getgrnam(TUNING_GROUP);
    return group && (peer.gid == group->gr_gid || peer_has_supplementary_group(fd, group->gr_gid));
}
