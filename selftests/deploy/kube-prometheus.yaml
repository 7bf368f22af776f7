# SPDX-License-Identifier: GPL-2.0
# Stand-ins for the two workloads that deploy/kubernetes/kube-prometheus patches.
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: node-exporter, namespace: monitoring }
spec:
  selector: { matchLabels: { app: node-exporter } }
  template:
    metadata: { labels: { app: node-exporter } }
    spec:
      containers:
        - name: node-exporter
          image: node-exporter
          args: [--path.rootfs=/host]
          volumeMounts: [{ name: root, mountPath: /host }]
      volumes: [{ name: root, hostPath: { path: / } }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: grafana, namespace: monitoring }
spec:
  selector: { matchLabels: { app: grafana } }
  template:
    metadata: { labels: { app: grafana } }
    spec:
      containers:
        - name: grafana
          image: grafana
          volumeMounts: [{ name: data, mountPath: /data }]
      volumes: [{ name: data, emptyDir: {} }]
