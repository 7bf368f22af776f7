# SPDX-License-Identifier: GPL-2.0
# A JSON patch, since any other kind would replace all of the arguments.
- { op: test, path: /spec/template/spec/containers/0/name, value: node-exporter }
- op: add
  path: /spec/template/spec/containers/0/args/-
  value: --collector.textfile.directory=/lockstat
# The folder and not the file, which is replaced at every write.
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: { name: lockstat, mountPath: /lockstat, readOnly: true }
- op: add
  path: /spec/template/spec/volumes/-
  value: { name: lockstat, hostPath: { path: /run/lockstat, type: DirectoryOrCreate } }
