{{- define "wavemeter.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "wavemeter.fullname" -}}
{{- $name := include "wavemeter.name" . -}}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "wavemeter.selectorLabels" -}}
app.kubernetes.io/name: {{ include "wavemeter.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "wavemeter.labels" -}}
{{ include "wavemeter.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* An object's name, namespace and labels. Takes the root context and extra labels. */}}
{{- define "wavemeter.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "wavemeter.fullname" $root | quote }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- merge dict (include "wavemeter.labels" $root | fromYaml) (index . 1) | toYaml | nindent 2 }}
{{- end -}}

{{- define "wavemeter.image" -}}
{{- $image := .Values.image -}}
{{- if $image.digest -}}
{{ $image.repository }}@{{ $image.digest }}
{{- else -}}
{{ $image.repository }}:{{ $image.tag | default (printf "%s%s" .Chart.AppVersion (.Values.demo.enabled | ternary "-demo" "")) }}
{{- end -}}
{{- end -}}

{{- define "wavemeter.admittedNamespaces" -}}
{{- prepend (.Values.networkPolicy.namespaces | default list) .Release.Namespace | uniq | toJson -}}
{{- end -}}

{{/* Empty anywhere else. */}}
{{- define "wavemeter.onOpenShift" -}}
{{- $detected := .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{- if kindIs "bool" .Values.openshift | ternary .Values.openshift $detected }}true{{ end -}}
{{- end -}}

{{/* The kubelet has no client certificate, so where one is required it can only see that the port is open. */}}
{{- define "wavemeter.probe" -}}
{{- $tls := (index . 0).Values.tls -}}
{{- if $tls.requireClientCertificate -}}
tcpSocket:
  port: metrics
{{- else -}}
httpGet:
  path: {{ index . 1 }}
  port: metrics
  scheme: {{ empty $tls.secretName | ternary "HTTP" "HTTPS" }}
{{- end }}
{{ toYaml (index . 2) }}
{{- end -}}
