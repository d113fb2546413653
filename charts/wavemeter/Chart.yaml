apiVersion: v2
name: wavemeter
description: Prometheus exporter for AMD GPUs, with hardware counters and energy per pod
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [amd, gpu, prometheus, exporter, energy]
