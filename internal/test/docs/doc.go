// Package docs checks the documentation as a whole: that its links lead somewhere, and that every option has an example.
package docs
