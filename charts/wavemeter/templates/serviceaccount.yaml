# It has no token. It exists so that admission policies and OpenShift's SCC can exempt these pods alone.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "wavemeter.metadata" (list . dict) | nindent 2 }}
automountServiceAccountToken: false
