{{- if include "wavemeter.onOpenShift" . }}
{{- $name := include "wavemeter.fullname" . }}
{{- $grants := dict "scc" (dict
      "account" (dict "name" $name "namespace" .Release.Namespace)
      "rule" (dict "apiGroups" (list "security.openshift.io") "resources" (list "securitycontextconstraints")
                   "resourceNames" (list "privileged") "verbs" (list "use"))) }}
{{- /* Platform monitoring keeps tenants' labels, but looks for targets only where it is let in. */}}
{{- if or .Values.podMonitor.enabled .Values.serviceMonitor.enabled }}
{{- $_ := set $grants "discovery" (dict
      "account" (dict "name" "prometheus-k8s" "namespace" "openshift-monitoring")
      "rule" (dict "apiGroups" (list "" "discovery.k8s.io") "resources" (list "pods" "services" "endpoints" "endpointslices")
                   "verbs" (list "get" "list" "watch"))) }}
{{- end }}
{{- range $purpose, $grant := $grants }}
{{- $metadata := set (include "wavemeter.metadata" (list $ dict) | fromYaml) "name" (printf "%s-%s" $name $purpose) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  - {{ toJson $grant.rule }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $metadata.name }}}
subjects:
  - {{ set $grant.account "kind" "ServiceAccount" | toJson }}
{{- end }}
{{- end }}
