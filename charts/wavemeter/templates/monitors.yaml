{{- if and .Values.serviceMonitor.enabled .Values.podMonitor.enabled }}
{{- fail "enable serviceMonitor or podMonitor, not both: every GPU would be counted twice" }}
{{- else if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "wavemeter.metadata" (list . .Values.monitor.labels) | nindent 2 }}
spec:
  {{- include "wavemeter.monitorSpec" (list . "endpoints") | nindent 2 }}
{{- else if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "wavemeter.metadata" (list . .Values.monitor.labels) | nindent 2 }}
spec:
  {{- include "wavemeter.monitorSpec" (list . "podMetricsEndpoints") | nindent 2 }}
{{- end }}
