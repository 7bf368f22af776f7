# SPDX-License-Identifier: GPL-2.0
# This Grafana has no sidecar, and reads dashboards from one folder.
- { op: test, path: /spec/template/spec/containers/0/name, value: grafana }
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: { name: lockstat, mountPath: /grafana-dashboard-definitions/0/lockstat }
- op: add
  path: /spec/template/spec/volumes/-
  value: { name: lockstat, configMap: { name: lockstat-dashboard, optional: true } }
