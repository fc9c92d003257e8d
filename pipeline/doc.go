// Package pipeline is what the two commands share: the list of job kinds, the version, and the tuning of the process.
//
// Its sub-packages do the work. discover turns arguments into input files, plan divides them into jobs, queue and
// worker carry and run those, batch commits their results, and store reads and writes local and S3 places.
package pipeline
