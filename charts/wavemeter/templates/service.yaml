apiVersion: v1
kind: Service
metadata:
  {{- include "wavemeter.metadata" (list . dict) | nindent 2 }}
spec:
  # Headless: each pod answers for its own node only, so a balanced address would mean nothing.
  clusterIP: None
  selector:
    {{- include "wavemeter.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.port }}
      targetPort: metrics
