# SPDX-License-Identifier: GPL-2.0
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: lockstat
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: lockstat }
  template:
    metadata:
      labels: { app.kubernetes.io/name: lockstat }
      annotations: { kubectl.kubernetes.io/default-container: trace }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector: { kubernetes.io/os: linux }
      tolerations: [{ operator: Exists }]
      # To unwind a stack, "trace" must see the process.
      hostPID: true
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: { type: RuntimeDefault }
        # SELinux's usual type for containers can use none of these host paths.
        seLinuxOptions: { type: spc_t }

      initContainers:
        # The compiler runs here, where it cannot load what it makes.
        - name: find
          image: lockstat
          command: [/usr/libexec/lockstat/node-module, find, /module]
          resources:
            requests: { cpu: 10m, memory: 64Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: module, mountPath: /module }
            - { name: kernel-modules, mountPath: /usr/lib/modules, readOnly: true }
            - { name: usr, mountPath: /host/usr, readOnly: true }

        - name: load
          image: lockstat
          # Module parameters go in "args".
          command: [/usr/libexec/lockstat/node-module, load, /module]
          resources:
            requests: { cpu: 10m, memory: 64Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL], add: [SYS_MODULE] }
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: module, mountPath: /module, readOnly: true }

      containers:
        - name: export
          image: lockstat
          command: [lockstat, export, --textfile=/run/lockstat, --interval=15s]
          args: [--min-age=2m, --history=/var/lib/lockstat/history]
          # After the module is loaded anew, only a restart mounts the new file.
          livenessProbe:
            exec: { command: [head, -c1, /dev/lockstat] }
            periodSeconds: 60
            timeoutSeconds: 30
          resources:
            requests: { cpu: 10m, memory: 32Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
          volumeMounts:
            # Only a privileged container may open a device. This file has the
            # same text, and gives no stream of waits.
            - { name: snapshot, mountPath: /dev/lockstat, readOnly: true }
            - { name: textfile, mountPath: /run/lockstat }
            - { name: history, mountPath: /var/lib/lockstat/history }
            - { name: cgroups, mountPath: /host/cgroup, readOnly: true }
            - { name: container-logs, mountPath: /var/log/containers, readOnly: true }
            - { name: pod-logs, mountPath: /var/log/pods, readOnly: true }

        # It is privileged for the device's sake, and at once gives up all but the
        # capabilities of lockstat-trace.service.
        - name: trace
          image: lockstat
          command:
            - setpriv
            - --no-new-privs
            - --inh-caps=-all
            - --bounding-set=-all,+sys_admin,+perfmon,+ipc_lock,+sys_ptrace,+dac_read_search
            - lockstat-trace
            - serve
          workingDir: /tmp
          resources:
            requests: { cpu: 10m, memory: 64Mi }
            limits: { memory: 1Gi }
          securityContext:
            privileged: true
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: profile, mountPath: /var/lib/lockstat-trace }
            - { name: recordings, mountPath: /tmp }
            - { name: history, mountPath: /var/lib/lockstat/history, readOnly: true }
            - { name: cgroups, mountPath: /host/cgroup, readOnly: true }
            - { name: container-logs, mountPath: /var/log/containers, readOnly: true }
            - { name: pod-logs, mountPath: /var/log/pods, readOnly: true }

      volumes:
        - { name: module, emptyDir: {} }
        - { name: recordings, emptyDir: {} }
        - { name: kernel-modules, hostPath: { path: /lib/modules, type: Directory } }
        - { name: usr, hostPath: { path: /usr, type: Directory } }
        - { name: cgroups, hostPath: { path: /sys/fs/cgroup, type: Directory } }
        # It has no type, since the kubelet would check that before "load" has run.
        - { name: snapshot, hostPath: { path: /sys/kernel/debug/lockstat/snapshot } }
        - name: container-logs
          hostPath: { path: /var/log/containers, type: DirectoryOrCreate }
        - name: pod-logs
          hostPath: { path: /var/log/pods, type: DirectoryOrCreate }
        - name: textfile
          hostPath: { path: /run/lockstat, type: DirectoryOrCreate }
        - name: history
          hostPath: { path: /var/lib/lockstat/history, type: DirectoryOrCreate }
        - name: profile
          hostPath: { path: /var/lib/lockstat-trace, type: DirectoryOrCreate }
---
# Nothing in the pod uses the network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lockstat
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: lockstat }
  policyTypes: [Ingress, Egress]
