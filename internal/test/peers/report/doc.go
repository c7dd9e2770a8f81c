// Package report asks kstatus, by which Flux and Helm judge a resource, about what Set.Report writes.
package report
