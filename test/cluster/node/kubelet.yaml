apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
makeIPTablesUtilChains: false
resolvConf: ""
tlsCertFile: /rig/tls.crt
tlsPrivateKeyFile: /rig/tls.key
evictionHard: {memory.available: 50Mi}
imageGCHighThresholdPercent: 100
# Measuring disk use is slow under software emulation.
localStorageCapacityIsolation: false
