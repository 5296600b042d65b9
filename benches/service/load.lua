-- For wrk. Its arguments are a JSON body to post, if any, and "refusals" to read every answer.
local threads = {}
refused = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  if args[1] ~= "" then
    wrk.method, wrk.body = "POST", args[1]
    wrk.headers["Content-Type"] = "application/json"
  end
  if args[2] == "refusals" then
    response = function(status, headers)
      if status == 429 and headers["retry-after"] then
        refused = refused + 1
      end
    end
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(
    summary.duration / 1e6,
    summary.requests - errors.status,
    threads[1]:get("refused"),
    errors.status + errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3
  )
end
