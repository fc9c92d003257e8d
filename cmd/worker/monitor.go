package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mixseg/mixseg/pipeline/worker"
)

// listenAddress puts an address without a host on loopback.
func listenAddress(text string) string {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		port = text
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}

// monitor serves a worker's metrics and health.
func monitor(address string, stats func() worker.Stats, log *slog.Logger) (stop func(), err error) {
	listener, err := net.Listen("tcp", listenAddress(address))
	if err != nil {
		return nil, err
	}
	prometheus.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collect(stats(), out) }))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		switch s := stats(); {
		case !s.Connected:
			http.Error(w, "no connection to the broker", http.StatusServiceUnavailable)
		case s.Stuck > 0:
			http.Error(w, "a job is stuck and does not stop", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // it returns only when closed
	log.Info("serving /metrics and /healthz", "address", listener.Addr().String())
	return func() { server.Close() }, nil
}

func collect(s worker.Stats, out chan<- prometheus.Metric) {
	add := func(name, help string, kind prometheus.ValueType, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("mixseg_worker_"+name, help, nil, labels), kind, float64(value))
	}
	gauge := func(name, help string, value int64) { add(name, help, prometheus.GaugeValue, value, nil) }
	for result, n := range s.Attempts {
		add("attempts_total", "Attempts at jobs, by how they ended.", prometheus.CounterValue, n, prometheus.Labels{"result": result})
	}
	add("work_total", "Work that jobs have reported as done.", prometheus.CounterValue, s.Work, nil)
	gauge("jobs_running", "Jobs that are running.", int64(s.Running))
	gauge("jobs_stuck", "Jobs that were told to stop and have not.", int64(s.Stuck))
	gauge("cores", "Cores that the worker may use.", int64(s.Cores))
	gauge("cores_busy", "Cores in use.", int64(s.BusyCores))
	gauge("memory_budget_bytes", "The memory budget.", s.Budget)
	gauge("memory_reserved_bytes", "The sum of the running jobs' estimates.", s.UsedMemory)
	gauge("connected", "1 while the broker is within reach.", map[bool]int64{true: 1}[s.Connected])
}
