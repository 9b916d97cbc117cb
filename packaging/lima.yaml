# A Linux guest for potluck on a Mac; see docs/nat.md.
#
#   limactl start --name potluck packaging/lima.yaml
minimumLimaVersion: 1.1.0
base: template://_images/debian-12

# Jobs work in your own directories.
mounts:
  - location: "~"
    writable: true

containerd:
  system: false
  user: false

# Lima would put every port that listens in the guest on the Mac's loopback.
portForwards:
  - guestIP: 0.0.0.0
    guestPortRange: [1, 65535]
    proto: any
    ignore: true

provision:
  - mode: system
    script: |
      #!/bin/sh
      command -v bwrap && command -v java && exit
      apt-get update && apt-get install -y --no-install-recommends default-jre-headless bubblewrap
  # The guest reaches the Mac's loopback at 192.168.5.2, and other people's jobs must not.
  - mode: user
    script: |
      #!/bin/sh
      mkdir -p ~/.config/potluck
      test -e ~/.config/potluck/settings.toml || printf 'version = 1\nguest-network = "none"\n' >~/.config/potluck/settings.toml
