{{- define "wavemeter.command" -}}
{{- $command := .Values.launcher -}}
{{- if .Values.demo.enabled -}}
  {{- $command = concat $command (list "wavemeter-emu" "--gpus" .Values.demo.gpus) -}}
  {{- if .Values.demo.scenario }}{{ $command = concat $command (list "--scenario" "/etc/wavemeter/scenario.yaml") }}{{ end -}}
  {{- $command = append $command "--" -}}
{{- end -}}
{{- append $command "wavemeter" | toYaml -}}
{{- end -}}

{{- define "wavemeter.args" -}}
- serve
- --config.file=/etc/wavemeter/config.yaml
- --web.listen-address=:{{ .Values.port }}
- --log.level={{ .Values.logLevel }}
{{- range $name, $enabled := .Values.collectors }}
- --{{ $enabled | ternary "" "no-" }}collector.{{ $name }}
{{- end }}
{{- if .Values.tls.secretName }}
- --web.config.file=/etc/wavemeter/web.yaml
{{- end }}
{{- with .Values.extraArgs }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "wavemeter.securityContext" -}}
readOnlyRootFilesystem: true
# Only root may open the kubelet's socket.
runAsUser: 0
{{- if .Values.nri.devices }}
allowPrivilegeEscalation: false
capabilities:
  drop: [ALL]
  add: {{ toJson .Values.nri.capabilities }}
seLinuxOptions:
  type: spc_t
{{- else }}
# A hostPath mount does not pass the device cgroup. The program drops the capabilities that it does not need.
privileged: true
{{- end }}
{{- end -}}

{{/* The node's folders, as a list under `mounts`. A demo leaves the node's GPUs and their state alone. */}}
{{- define "wavemeter.hostMounts" -}}
{{- $host := .Values.host -}}
mounts:
{{- if not .Values.demo.enabled }}
  - {name: sys, from: /sys, to: /sys, type: Directory}
  - {name: container-logs, from: {{ quote $host.containerLogsDir }}, to: /var/log/containers, type: Directory}
  - {name: state, from: {{ quote $host.stateDir }}, to: /var/lib/wavemeter, type: DirectoryOrCreate, writable: true}
  # The control socket, and what Slurm's prolog tells of its jobs.
  - {name: run, from: /run/wavemeter, to: /run/wavemeter, type: DirectoryOrCreate, writable: true}
  {{- if .Values.collectors.podresources }}
  - name: pod-resources
    from: {{ printf "%s/pod-resources" $host.kubeletDir | clean | quote }}
    to: /var/lib/kubelet/pod-resources
    type: Directory
  {{- end }}
  {{- if not .Values.nri.devices }}
  # A container's own /dev is a copy made at its start, in which a driver that loads later never appears.
  - {name: dev, from: /dev, to: /dev, type: Directory}
  {{- end }}
  # Before it upgrades the driver, AMD's GPU Operator evicts the pods that have a mount at this path.
  - {name: dri, from: /dev/dri, to: /dev/dri, type: DirectoryOrCreate}
{{- end }}
{{- with $host.rocmDir }}
  - {name: rocm, from: {{ quote . }}, to: /host/rocm, type: Directory}
{{- end }}
{{- end -}}

{{- define "wavemeter.affinity" -}}
{{- if .Values.affinity -}}
{{ toYaml .Values.affinity }}
{{- else if and .Values.gpuNodeLabels (not .Values.nodeSelector) (not .Values.demo.enabled) -}}
nodeAffinity:
  requiredDuringSchedulingIgnoredDuringExecution:
    nodeSelectorTerms:
      {{- range .Values.gpuNodeLabels }}
      - matchExpressions:
          - {key: {{ quote . }}, operator: In, values: ["true"]}
      {{- end }}
{{- end -}}
{{- end -}}
