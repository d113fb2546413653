# /usr/share/wavemeter/wavemeter.yaml shows every key. After a change:
#   wavemeter check-config /etc/wavemeter/config.yaml && systemctl reload wavemeter
counters:
  events: [default]
control:
  # To let a user run top through the daemon: adduser NAME wavemeter
  group: wavemeter
