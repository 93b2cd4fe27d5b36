# Car Evaluation: Bohanec and Zupan (UCI).
file: car.data
header: [buying, maint, doors, persons, lug_boot, safety, class]
question: How would a buyer rate this car?
target: class
classes: { unacc: unacceptable, acc: acceptable, good: good, vgood: very good }
columns:
  buying: { name: buying price, codes: &levels { vhigh: very high, med: medium } }
  maint: { name: maintenance cost, codes: *levels }
  doors: { name: number of doors, codes: { 5more: 5 or more } }
  persons: { name: number of seats, codes: { more: more than 4 } }
  lug_boot: { name: boot size, codes: *levels }
  safety: { name: safety, codes: *levels }
