// Package bench times the decoder as a library. Its folders time the commands.
package bench
