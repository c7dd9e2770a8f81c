// Package readme tests the README by following it as a new user would.
package readme
