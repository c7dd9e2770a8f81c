// Package readme tests the README, the tutorial and the page on backups by following them as a new user would.
package readme
