package com.example.shop;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Usage: Shop leaking|healthy REQUESTS_PER_SECOND SECONDS. Each request keeps 4 kB of a device and 8 kB of a page. */
public class Shop {
  record Device(long id, byte[] state) {}

  record Page(byte[] html) {}

  static class DeviceStore {
    final Map<String, Device> devices = new HashMap<>();

    void remember(long id) {
      devices.put("device-" + id, new Device(id, new byte[4000])); // The leak, when ids never repeat.
    }
  }

  static class PageCache extends LinkedHashMap<Long, Page> {
    void render(long id) {
      put(id, new Page(new byte[8000]));
    }

    @Override
    protected boolean removeEldestEntry(Map.Entry<Long, Page> eldest) {
      return size() > 1500;
    }
  }

  static final DeviceStore STORE = new DeviceStore();
  static final PageCache PAGES = new PageCache();
  static volatile byte[] reply;

  static void serve(long request, boolean leaks) {
    STORE.remember(leaks ? request : request % 500);
    PAGES.render(request);
    reply = new byte[2000 + (int) (request * 7919 % 20000)];
  }

  public static void main(String[] args) throws InterruptedException {
    boolean leaks = args[0].equals("leaking");
    long perSecond = Long.parseLong(args[1]);
    long last = perSecond * Long.parseLong(args[2]);
    for (long page = 1; page <= 1500; page++) PAGES.render(-page);
    System.out.println("serving");
    long start = System.nanoTime();
    for (long request = 0; request < last; Thread.sleep(50)) {
      long due = Math.min(last, (System.nanoTime() - start) * perSecond / 1_000_000_000L);
      while (request < due) serve(request++, leaks);
    }
  }
}
