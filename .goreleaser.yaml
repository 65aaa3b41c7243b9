# To try it: goreleaser release --snapshot --clean
version: 2
project_name: opsolve

builds:
  - main: ./cmd/opsolve
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w] # "opsolve version" reads the tag from the build's own information
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md]

checksum:
  name_template: checksums.txt

# This writes dist/krew/opsolve.yaml. Krew installs the command as kubectl-opsolve.
krews:
  - name: opsolve
    homepage: https://github.com/opsolve/opsolve
    url_template: https://github.com/opsolve/opsolve/releases/download/{{ .Tag }}/{{ .ArtifactName }}
    short_description: Diagnose stuck OLM operators and plan upgrades
    description: |
      Finds which operators of Operator Lifecycle Manager (OLM v0) are stuck and
      why, and prints the commands that fix them. It also plans OpenShift upgrades
      and mirrors, and checks catalogs. It never changes a cluster.
    skip_upload: true

release:
  github:
    owner: opsolve
    name: opsolve
