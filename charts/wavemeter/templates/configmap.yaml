{{- if and .Values.tls.requireClientCertificate (not .Values.tls.secretName) }}
{{- fail "tls.requireClientCertificate needs tls.secretName" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "wavemeter.metadata" (list . dict) | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
  {{- if .Values.tls.secretName }}
  web.yaml: |
    tls_server_config:
      cert_file: /etc/wavemeter-tls/tls.crt
      key_file: /etc/wavemeter-tls/tls.key
      {{- if .Values.tls.requireClientCertificate }}
      client_ca_file: /etc/wavemeter-tls/ca.crt
      client_auth_type: RequireAndVerifyClientCert
      {{- end }}
  {{- end }}
  {{- if and .Values.demo.enabled .Values.demo.scenario }}
  scenario.yaml: |
    {{- toYaml .Values.demo.scenario | nindent 4 }}
  {{- end }}
