// Package podsecurity holds the privileges that podtemplate refuses against
// k8s.io/pod-security-admission, which this module keeps out of importers' builds.
package podsecurity
