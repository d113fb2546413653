{{/* What a ServiceMonitor and a PodMonitor share. Takes the root context and the name of the endpoints field. */}}
{{- define "wavemeter.monitorSpec" -}}
{{- $root := index . 0 -}}
{{- $monitor := $root.Values.monitor -}}
{{- $jobs := dict "/metrics" "wavemeter" -}}
{{- if $root.Values.collectors.kepler }}{{ $_ := set $jobs "/metrics/kepler" "wavemeter-kepler" }}{{ end -}}
{{- if $root.Values.collectors.dme }}{{ $_ := set $jobs "/metrics/dme" "wavemeter-dme" }}{{ end -}}
selector:
  matchLabels:
    {{- include "wavemeter.selectorLabels" $root | nindent 4 }}
{{ index . 1 }}:
  {{- range $path, $job := $jobs }}
  - port: metrics
    path: {{ $path }}
    interval: {{ $monitor.interval }}
    scrapeTimeout: {{ $monitor.scrapeTimeout }}
    honorLabels: true
    {{- if $root.Values.tls.secretName }}
    scheme: https
    tlsConfig:
      {{- $monitor.tlsConfig | default (include "wavemeter.monitorTls" $root | fromYaml) | toYaml | nindent 6 }}
    {{- end }}
    relabelings:
      # Or every series without a tenant, idle energy among them, would be billed to the exporter's own pod.
      - action: labeldrop
        regex: namespace|pod|container
      - action: replace
        sourceLabels: [__meta_kubernetes_pod_node_name]
        targetLabel: node
      # The pod's address changes with each upgrade; the node's name keeps a series in one piece.
      - action: replace
        sourceLabels: [__meta_kubernetes_pod_node_name]
        targetLabel: instance
      - action: replace
        replacement: {{ $job }}
        targetLabel: job
      {{- with $monitor.relabelings }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
    {{- with $monitor.metricRelabelings }}
    metricRelabelings:
      {{- toYaml . | nindent 6 }}
    {{- end }}
  {{- end }}
{{- end -}}

{{- define "wavemeter.monitorTls" -}}
{{- $secret := .Values.tls.secretName | quote -}}
serverName: {{ include "wavemeter.fullname" . }}.{{ .Release.Namespace }}.svc
ca:
  secret: {name: {{ $secret }}, key: ca.crt}
{{- if .Values.tls.requireClientCertificate }}
cert:
  secret: {name: {{ $secret }}, key: tls.crt}
keySecret: {name: {{ $secret }}, key: tls.key}
{{- end }}
{{- end -}}
