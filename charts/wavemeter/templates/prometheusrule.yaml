{{- if .Values.prometheusRule.enabled }}
{{- $settings := .Values.prometheusRule }}
{{- $groups := list }}
{{- $alerts := list }}
{{- range $path, $_ := .Files.Glob "rules/*.yaml" }}
  {{- range $group := ($.Files.Get $path | fromYaml).groups }}
    {{- $rules := list }}
    {{- range $rule := $group.rules }}
      {{- if $rule.alert }}
        {{- $alerts = append $alerts $rule.alert }}
        {{- $_ := set $rule "labels" (merge dict $settings.alertLabels ($rule.labels | default dict)) }}
        {{- if $settings.runbookUrl }}
          {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" $settings.runbookUrl (lower $rule.alert)) }}
        {{- end }}
      {{- end }}
      {{- if not (has $rule.alert $settings.disabledAlerts) }}{{ $rules = append $rules $rule }}{{ end }}
    {{- end }}
    {{- if and $rules (or $.Values.collectors.kepler (ne $path "rules/kepler.yaml")) }}
      {{- $groups = append $groups (set $group "rules" $rules) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- range $settings.disabledAlerts }}
  {{- if not (has . $alerts) }}
    {{- fail (printf "prometheusRule.disabledAlerts: no alert is called %s; there are %s" . (uniq $alerts | join ", ")) }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "wavemeter.metadata" (list . $settings.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
