{{- $hostMounts := (include "wavemeter.hostMounts" . | fromYaml).mounts -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "wavemeter.metadata" (list . dict) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "wavemeter.selectorLabels" . | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      labels:
        {{- merge dict (include "wavemeter.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
        {{- if include "wavemeter.onOpenShift" . }}
        openshift.io/required-scc: privileged
        {{- end }}
        {{- with .Values.nri.devices }}
        devices.nri.io/container.wavemeter: |
          {{- range . }}
          - {path: {{ .path }}, type: c, major: {{ int .major }}, minor: {{ int .minor }}}
          {{- end }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "wavemeter.fullname" . | quote }}
      automountServiceAccountToken: false
      # A Service named wavemeter would otherwise set WAVEMETER_* variables.
      enableServiceLinks: false
      # The driver names processes by the node's pids.
      hostPID: true
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      nodeSelector:
        {{- merge dict .Values.nodeSelector (dict "kubernetes.io/os" "linux") | toYaml | nindent 8 }}
      {{- with include "wavemeter.affinity" . }}
      affinity:
        {{- . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: wavemeter
          image: {{ include "wavemeter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command:
            {{- include "wavemeter.command" . | nindent 12 }}
          args:
            {{- include "wavemeter.args" . | nindent 12 }}
          env:
            - name: WAVEMETER_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            {{- if .Values.host.rocmDir }}
            # A variable, so that `kubectl exec ... wavemeter doctor` sees it too.
            - name: WAVEMETER_ROCR_PATH
              value: /host/rocm
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          startupProbe:
            {{- include "wavemeter.probe" (list . "/healthz" .Values.probes.startup) | nindent 12 }}
          livenessProbe:
            {{- include "wavemeter.probe" (list . "/healthz" .Values.probes.liveness) | nindent 12 }}
          readinessProbe:
            {{- include "wavemeter.probe" (list . "/readyz" .Values.probes.readiness) | nindent 12 }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "wavemeter.securityContext" . | nindent 12 }}
          # The default path is below /dev, which is the node's.
          terminationMessagePath: /run/termination-log
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/wavemeter, readOnly: true}
            {{- range $hostMounts }}
            - name: {{ .name }}
              mountPath: {{ .to }}
              readOnly: {{ not .writable }}
              {{- if and (eq .name "sys") (semverCompare ">=1.31.0-0" $.Capabilities.KubeVersion.Version) }}
              # Or the cgroup and BPF file systems below it stay writable.
              recursiveReadOnly: IfPossible
              {{- end }}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /etc/wavemeter-tls, readOnly: true}
            {{- end }}
            {{- if .Values.demo.enabled }}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
            - {name: scratch, mountPath: /run/wavemeter, subPath: run}
            - {name: scratch, mountPath: /var/lib/wavemeter, subPath: state}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "wavemeter.fullname" . | quote }}
        {{- range $hostMounts }}
        - name: {{ .name }}
          hostPath: {path: {{ quote .from }}, type: {{ .type }}}
        {{- end }}
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: {secretName: {{ quote . }}, defaultMode: 256}
        {{- end }}
        {{- if .Values.demo.enabled }}
        - name: scratch
          emptyDir: {medium: Memory}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
