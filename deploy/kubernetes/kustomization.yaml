# SPDX-License-Identifier: GPL-2.0
# docs/kubernetes.md says how to use this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: monitoring
labels:
  - pairs: { app.kubernetes.io/name: lockstat }
resources:
  - daemonset.yaml
  - rules.yaml
  - ../grafana
