// Holds stock, takes a payment and confirms it. Running it again with the same order is safe.
//
//   java Checkout.java ORDER SKU QUANTITY

import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

public class Checkout {
  static final String URL = System.getenv().getOrDefault("HOLDFAST_URL", "http://127.0.0.1:7400");
  static final String KEY = System.getenv("HOLDFAST_KEY");
  static final int TIMEOUT = Integer.parseInt(System.getenv().getOrDefault("TIMEOUT_SECONDS", "10"));
  static final int ATTEMPTS = 8;
  static final HttpClient CLIENT = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public static void main(String[] args) throws InterruptedException {
    if (args.length != 3 || !args[2].matches("[0-9]{1,9}") || KEY == null) {
      System.err.println("Usage: HOLDFAST_KEY=... java Checkout.java ORDER SKU QUANTITY");
      System.exit(2);
    }
    String outcome = checkout(args[0], args[1], Integer.parseInt(args[2]));
    System.out.println(args[0] + ": " + outcome);
    System.exit(outcome.equals("confirmed") || outcome.equals("shipped") ? 0 : 1);
  }

  /** Returns the order's state, a refusal's code, or "unknown" if it must be run again. */
  static String checkout(String order, String sku, int quantity) throws InterruptedException {
    String outcome = post("/v1/orders", "{\"id\":%s,\"lines\":[{\"sku\":%s,\"quantity\":%s}]}"
        .formatted(quoted(order), quoted(sku), quantity));
    // A repeat answers 200 with the order as it is now, which may be paid, expired or cancelled.
    if (!outcome.equals("reserved")) return outcome;

    String payment = charge(order);
    String id = URLEncoder.encode(order, StandardCharsets.UTF_8).replace("+", "%20");
    // On refund_due, the payment is listed at /v1/refunds until it is given back.
    return post("/v1/orders/" + id + "/confirm", "{\"payment\":" + quoted(payment) + "}");
  }

  /** Call your payment provider here, with the order's id as the idempotency key. */
  static String charge(String order) {
    return "pay-" + order;
  }

  /** Sends the same body, and so the same id, until there is an answer. */
  static String post(String path, String body) throws InterruptedException {
    var request = HttpRequest.newBuilder(URI.create(URL + path))
        .header("Authorization", "Bearer " + KEY)
        .header("Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString(body))
        .build();
    for (int attempt = 1; ; attempt++) {
      long waitMillis = (long) ((50 << attempt) * (0.5 + Math.random() / 2));
      // HttpRequest's own timeout would end with the reply's headers.
      var pending = CLIENT.sendAsync(request, HttpResponse.BodyHandlers.ofString());
      try {
        var reply = pending.get(TIMEOUT, TimeUnit.SECONDS);
        int status = reply.statusCode();
        if (status != 429 && status < 500) return member(reply.body(), status < 300 ? "state" : "code");
        String retryAfter = reply.headers().firstValue("Retry-After").orElse("");
        if (retryAfter.matches("[0-9]{1,9}")) waitMillis += 1000 * Long.parseLong(retryAfter);
      } catch (ExecutionException | TimeoutException noReply) {
        pending.cancel(true); // The request may have taken effect all the same.
        System.err.println(path + ": " + noReply);
      }
      if (attempt == ATTEMPTS) return "unknown";
      Thread.sleep(waitMillis);
    }
  }

  // The JDK has no JSON. In a shop, use your JSON library in place of these two.

  static String member(String json, String name) {
    var found = Pattern.compile("\"" + name + "\":\"(\\w+)\"").matcher(json);
    return found.find() ? found.group(1) : "unknown";
  }

  static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
